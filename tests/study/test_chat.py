from study.export import load_export
from tests.chatting import Chatter, chat_study
from tests.support import command


def test_smoke(stand_in, client):
    chat_study(stand_in, endpoint={"price": {"input": "2.50 USD", "output": "10 USD"}})
    print(command("check", "spam"))
    person = Chatter(client).begin().say("Hello")
    assert "A fine reply." in person.said
    person.finish()
    print(load_export("spam").turns.T, load_export("spam").responses.T)
    print(command("simulate", "spam", "--participants", 2, "--call-endpoints", "--yes"))
    print(load_export("spam", "simulated").turns)
