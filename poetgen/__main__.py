from poetgen.cli.app import main

main()
