package repo

import "rein/internal/sys/files"

// rebuildable is how rein writes its own files here. They can all be made again, so none is synced.
var rebuildable = files.Options{Private: true, NoSync: true}

func writeAtomically(path string, data []byte) error {
	return files.Replace(path, rebuildable, files.Bytes(data))
}
