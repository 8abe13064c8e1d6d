"""Where the program starts. A hook's call goes its own short way, since an agent waits for each one."""

import os
import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        from receipt_tui.cli.hook_call import answer_host, plain_options

        if options := plain_options(sys.argv[2:]):
            exit_code = answer_host(options)
            sys.stdout.flush()
            sys.stderr.flush()
            # All that it wrote is on disk, and taking the interpreter apart would add a tenth to its time.
            os._exit(exit_code)
    from receipt_tui.cli.main import main as run_command

    run_command()


if __name__ == "__main__":
    main()
