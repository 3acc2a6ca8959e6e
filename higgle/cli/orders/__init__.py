"""`higgle orders`: what has been ordered or sold, and what to do about it."""

import typer

from higgle.cli.orders import acting, reading

app = typer.Typer(help="Receive, pay, dispute, cancel and export orders.", no_args_is_help=True)

app.command("list")(reading.list_orders)
for _command in (
    *(reading.show, acting.receive, acting.pay, acting.dispute, acting.resolve, acting.refund),
    *(acting.cancel, acting.write_off, reading.overview, reading.export, reading.papers),
):
    app.command()(_command)
