from emcomm_benchmarks.cli import main

raise SystemExit(main())
