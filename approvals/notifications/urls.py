from django.urls import path

from approvals.notifications import views

urlpatterns = [path("", views.preferences, name="notification-preferences")]
