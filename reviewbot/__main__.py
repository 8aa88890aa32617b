from reviewbot.cli.main import main

main()
