# Sourced by a script whose argument is the program. It starts that script again on the first of two
# nodes, `first` (10.0.0.1) and `second` (10.0.0.2), which are network namespaces joined by a veth
# pair. It needs root, iproute2 and util-linux.
#
# The machine's own network is neither changed nor used. The script leads a new namespace of
# processes too, so all that it starts ends with it.
# shellcheck shell=sh

feint=$(realpath "${1:?usage: $0 PROGRAM}")
[ "${2:-}$$" = inside1 ] ||
    exec unshare --net --uts --pid --mount-proc --kill-child "$0" "$feint" inside

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd "$work" || exit

printf '%s\n' '127.0.0.1 localhost' '10.0.0.1 first' '10.0.0.2 second' >hosts
mount --bind hosts /etc/hosts
hostname first

unshare --net --uts sleep infinity &
second=$!
until [ "$(cat /proc/$second/comm)" = sleep ]; do sleep 0.1; done
on_second() {
    nsenter --target $second --net --uts "$@"
}

ip link add wire type veth peer name wire netns $second
# shellcheck disable=SC2016 # for another shell
plug_in='ip link set lo up && ip address add "$0/24" dev wire && ip link set wire up'
sh -c "$plug_in" 10.0.0.1
on_second sh -c "hostname second && $plug_in" 10.0.0.2

# The bytes that the first node has had from the second.
received() {
    awk '$1 == "wire:" { print $2 }' /proc/net/dev
}
