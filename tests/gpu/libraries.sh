# Sourced by `run` and `study`, which set $root, $build, $python and a scratch folder, $work.
# shellcheck shell=sh disable=SC2154

add_library_folder() {
    export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$1"
}

# Carried libraries stand in only for those that are missing, so that Python keeps its own.
find_libraries() {
    PATH=$PATH:/sbin ldconfig -p >"$work/installed"
    mkdir "$work/libraries"
    for library in "$root"/libraries/*; do
        grep -qF "${library##*/} (" "$work/installed" || ln -s "$library" "$work/libraries"
    done
    add_library_folder "$work/libraries"

    wheels=$("$python" -c 'import nvidia; print(nvidia.__path__[0])' 2>/dev/null)
    for folder in /usr/local/cuda/lib64 "$wheels"/*/lib; do
        if [ -d "$folder" ] && ldd "$build"/lib/*.cuda.so "$build"/lib/*.nccl.so 2>/dev/null |
            grep -q 'not found'; then
            add_library_folder "$folder"
        fi
    done
}
