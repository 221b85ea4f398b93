from tosa_conformance.cli import main

main()
