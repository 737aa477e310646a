from normcheck.cli import run

run()
