from celery import shared_task

from policies.signin import links


@shared_task
def send_reset_links(name_or_email: str, language: str) -> None:
    links.send_reset_links(name_or_email, language)
