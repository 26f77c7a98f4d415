"""Studies with a live panel, and people who use it."""

import html
import re
import time

from tests.studies import DECISION, Person, make_study

PRICE = {"input": "2.50 USD", "output": "10.00 USD"}
CHATTING = DECISION | {"conditions": {"armchat": {"show": ["assistant"]}}}
PROBING = DECISION | {"conditions": {"armprobe": {"show": ["probe"]}}}


def chat_study(stand_in, chat=(), endpoint=(), **settings):
    """`chat` and `endpoint` replace keys of those tables."""
    usual = {
        "endpoints": {"helper": stand_in.endpoint(**dict(endpoint))},
        "chats": {"assistant": {"endpoint": "helper", "system": "About: {{ text }}"} | dict(chat)},
        "tasks": [CHATTING],
    }
    return make_study(**usual | settings)


def what_if_study(stand_in, what_if=(), **settings):
    usual = {
        "endpoints": {"classifier": {"url": stand_in.url}},
        "what_if": {"probe": {"endpoint": "classifier"} | dict(what_if)},
        "tasks": [PROBING],
    }
    return make_study(**usual | settings)


def until(done):
    deadline = time.monotonic() + 30
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Chatter(Person):
    """Without JavaScript, so each turn sends the whole page."""

    def begin(self):
        return self.consent().until('class="live"')

    @property
    def panel(self):
        return re.search(r'<section class="live" id="panel(\d+)"', self.page.text)[1]

    @property
    def writing(self):
        return ' data-reply="' in self.page.text

    @property
    def said(self):
        """The panel's log, as plain text."""
        log = self.page.text.partition('<div class="log"')[2]
        log = re.split('<div class="compose"|</section>', log)[0]
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", f"<{log}")).split())

    def turn(self, message=None, button="", **controls):
        """The form of a turn, ready to send."""
        controls |= {} if message is None else {"message": message}
        own = {f"panel{self.panel}.{name}": value for name, value in controls.items()}
        return self.form(ask=f"{self.panel} {button}", **own)

    def start(self, *arguments, **controls):
        action, data = self.turn(*arguments, **controls)
        self.page = self.client.post(action, data=data)
        return self

    def say(self, *arguments, **controls):
        return self.start(*arguments, **controls).wait()

    def wait(self, done=lambda person: not person.writing):
        if not done(self):
            until(lambda: done(self.reload()))
        return self
