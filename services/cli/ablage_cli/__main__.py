from ablage_cli.main import run

run()
