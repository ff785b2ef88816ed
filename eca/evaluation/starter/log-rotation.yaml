task: |
  rotate.sh has been losing logs: after a few runs only the .1 copy and the oldest one are left. It also fails on paths
  with spaces. Make it do what its header says.
files:
  rotate.sh: |
    #!/usr/bin/env bash
    # Usage: rotate.sh FILE KEEP
    # Moves FILE to FILE.1, FILE.1 to FILE.2 and so on, then leaves an empty FILE.
    # The copy that would become number KEEP+1 is dropped. Other files are left alone.
    # If KEEP is not a positive integer or FILE is missing, exits with status 2 and changes nothing.
    set -eu

    file=$1
    keep=$2
    [ -f $file ] || exit 2

    for ((i = 1; i < keep; i++)); do
      if [ -f $file.$i ]; then
        mv $file.$i $file.$((i + 1))
      fi
    done
    mv $file $file.1
    : > $file
check: bash hidden_test.sh
tests:
  hidden_test.sh: |
    set -eu
    trap 'echo "failed at line $LINENO" >&2' ERR
    dir=$(mktemp -d)
    trap 'rm -rf "$dir"' EXIT
    log="$dir/web app.log"
    echo notes > "$log.txt"

    for run in {1..13}; do
      echo "run $run" > "$log"
      bash rotate.sh "$log" 11
    done
    for i in {1..11}; do
      [ "$(cat "$log.$i")" = "run $((14 - i))" ]
    done
    [ ! -e "$log.12" ]
    [ -f "$log" ]
    [ ! -s "$log" ]
    [ "$(cat "$log.txt")" = notes ]

    echo live > "$log"
    for keep in 0 -1 many 2x ""; do
      status=0
      bash rotate.sh "$log" "$keep" 2> /dev/null || status=$?
      [ "$status" = 2 ]
      [ "$(cat "$log")" = live ]
    done

    status=0
    bash rotate.sh "$dir/absent" 3 2> /dev/null || status=$?
    [ "$status" = 2 ]
    [ ! -e "$dir/absent" ]
solution:
  rotate.sh: |
    #!/usr/bin/env bash
    # Usage: rotate.sh FILE KEEP
    # Moves FILE to FILE.1, FILE.1 to FILE.2 and so on, then leaves an empty FILE.
    # The copy that would become number KEEP+1 is dropped. Other files are left alone.
    # If KEEP is not a positive integer or FILE is missing, exits with status 2 and changes nothing.
    set -eu

    file=$1
    keep=$2
    [[ -f $file && $keep =~ ^0*[1-9][0-9]*$ ]] || exit 2

    for ((i = 10#$keep - 1; i >= 1; i--)); do
      if [ -f "$file.$i" ]; then
        mv -- "$file.$i" "$file.$((i + 1))"
      fi
    done
    mv -- "$file" "$file.1"
    : > "$file"
