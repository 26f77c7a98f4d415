"""`python -m analysis.models`"""

from analysis.commands.models import models
from protostudy.helpers.cli import new_app, run

app = new_app("Draw the tables and figures of a study's model.", [models])

if __name__ == "__main__":
    run(app)
