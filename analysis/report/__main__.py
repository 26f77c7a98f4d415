"""`python -m analysis.report`"""

from analysis.commands.report import report
from protostudy.helpers.cli import new_app, run

app = new_app("Report on a study.", [report])

if __name__ == "__main__":
    run(app)
