"""`python -m study`"""

from protostudy.helpers.cli import new_app, run
from study.commands import COMMANDS

app = new_app("Prepare, run and close a study.", COMMANDS)

if __name__ == "__main__":
    run(app)
