from isoseg.cli.main import run

run()
