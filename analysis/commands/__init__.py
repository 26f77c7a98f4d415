"""The commands that analyse. Each imports its code as it runs, for a quick `--help`."""

from analysis.commands import models, power, report

COMMANDS = (report.report, power.power, models.models)
