"""`python -m analysis.power`"""

from analysis.commands.power import power
from protostudy.helpers.cli import new_app, run

app = new_app("Power and cost by sample size.", [power])

if __name__ == "__main__":
    run(app)
