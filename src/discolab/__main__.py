from discolab.cli import main

main()
