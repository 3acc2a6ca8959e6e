from higgle.cli import main

main()
