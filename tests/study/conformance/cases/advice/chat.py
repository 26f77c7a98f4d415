from tests.study.conformance.suite import Case

CHAT = {"endpoint": "served", "system": "{{ text }} is {{ truth }}", "opening": "{{ text }}"}
CASE = Case(
    {},
    {"show": ["gadget"]},
    tables={"chats": {"gadget": CHAT | {"suggestions": ["{{ text }}?"]}}},
)
