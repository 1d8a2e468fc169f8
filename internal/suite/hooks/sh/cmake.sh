# CMake keeps the paths of the programs that it finds, and the shims will be gone by the next build.

drop PATH "$rein_root"
exec cmake "$@"
