from sparsewords.cli import main

main()
