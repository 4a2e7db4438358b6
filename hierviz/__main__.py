from hierviz.cli.main import main

raise SystemExit(main())
