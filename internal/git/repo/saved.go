package repo

import "rein/internal/sys/atomicfile"

// rebuildable is how rein writes its own files here. They can all be made again, so none is synced.
var rebuildable = atomicfile.Options{Private: true, NoSync: true}

func writeAtomically(path string, data []byte) error {
	return atomicfile.Replace(path, rebuildable, atomicfile.Bytes(data))
}
