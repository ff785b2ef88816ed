from eca.cli import main

main(prog_name="eca")
