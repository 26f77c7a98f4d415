"""`python -m study`"""

from protostudy.helpers.cli import new_app, run
from study.commands import desk, paying, prepare, results, running

app = new_app("Prepare, run and close a study.")
for command in (
    prepare.init,
    desk.check,
    desk.ethics,
    prepare.simulate,
    prepare.freeze,
    running.links,
    running.serve,
    desk.password,
    running.open_,
    running.pause,
    running.close,
    running.backup,
    paying.payments,
    paying.paid,
    paying.forget,
    results.export,
    results.archive,
):
    app.command(command.__name__.strip("_").replace("_", "-"))(command)

if __name__ == "__main__":
    run(app)
