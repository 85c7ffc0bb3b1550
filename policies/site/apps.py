from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "policies.site.admin_site.AdminSite"
