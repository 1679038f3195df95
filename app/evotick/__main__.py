from evotick.cli import main

main()
