"""Visitors who are not signed in yet, and their passwords."""

import itertools
import re

from django.test import Client

PASSWORD = "a long and unusual phrase"
NEW_PASSWORD = {"password": "another unusual phrase", "again": "another unusual phrase"}
_visitors = itertools.count(1)


def visitor():
    """Each has an address of its own, so that one test's throttling does not reach the next."""
    return Client(headers={"host": "127.0.0.1"}, REMOTE_ADDR=f"2001:db8:{next(_visitors):x}::1")


def give_password(person):
    person.user.set_password(PASSWORD)
    person.user.save(update_fields=["password"])


def sign_in(email, password=PASSWORD, client=None):
    client = client or visitor()
    client.reply = client.post("/sign-in", {"login": email, "password": password})
    return client


def is_signed_in(client):
    return client.get("/session").json()["signed_in"]


def link_in(text):
    return re.search(r"http://[^\s<]+", text)[0]
