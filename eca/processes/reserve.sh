# Usage: bash reserve.sh LOCK PATH... -- COMMAND...
#
# Runs COMMAND while an empty placeholder stands at each PATH, a folder if PATH ends in a slash. bubblewrap can make
# only a path that exists read-only. Placeholders are marked with the sticky bit, and are removed when no sandbox holds
# LOCK any more: COMMAND passes descriptor 9 to its sandbox, which a background process may keep alive.

lock=$1
paths=()
while shift && [ "$1" != -- ]; do paths+=("$1"); done
shift
remove=(find "${paths[@]}" -maxdepth 0 -perm -1000 -empty -delete)

exec 9>>"$lock" && flock -s 9 || exit 126
for path in "${paths[@]}"; do
    [ -e "${path%/}" ] && continue
    case $path in
        */) mkdir -m 1755 "$path" ;;
        *) : >>"$path" && chmod +t "$path" ;;
    esac 2>/dev/null && created=yes
done
if [ -n "${created-}" ]; then
    # In a session of its own, so that it still removes them when the command is killed.
    (trap '' TERM; exec setsid flock "$lock" "${remove[@]}") 9>&- >/dev/null 2>&1 &
    remover=$!
fi

"$@"
code=$?

exec 9>&- 2>/dev/null
if flock -w 0.05 "$lock" "${remove[@]}" && [ -n "${remover-}" ]; then
    kill -KILL "$remover"
    wait
fi
exit "$code"
