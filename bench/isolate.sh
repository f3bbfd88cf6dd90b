# Sourced by a script, it runs that script again with a network and processes of its own, in a folder that is then removed.
# It sets plugin and work.
plugin=$(realpath "${PLUGIN:-$(dirname "$0")/../bin/kubectl-crawl}")
if [[ $$ != 1 ]]; then
  PLUGIN=$plugin exec unshare --net --mount --pid --fork --kill-child --mount-proc "$0" "$@"
fi

work=$(mktemp -d -p /var/tmp)
trap 'rm -rf "$work"' EXIT
cd "$work" && chmod 755 .
ip link set lo up
