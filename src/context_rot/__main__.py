from context_rot.cli import main

main(prog_name="context-rot")
