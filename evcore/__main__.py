from evcore.cli import main

raise SystemExit(main())
