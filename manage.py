#!/usr/bin/env python
from hive.cli import main

if __name__ == "__main__":
    main()
