from mirror3d_ros.cli.main import main

raise SystemExit(main())
