"""`python -m model`"""

from model.commands import COMMANDS
from protostudy.helpers.cli import new_app, run

app = new_app("Make a study's bundle: its items, and the advice that goes with them.", COMMANDS)

if __name__ == "__main__":
    run(app)
