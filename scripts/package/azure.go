package main

import (
	"io/fs"
	"os"
)

// packAzure gives the custom handler, with the files that tell the Functions host when to call it.
func packAzure(b builder) ([]file, error) {
	handler, err := b.binary("./functions/azure", "amd64")
	if err != nil {
		return nil, err
	}
	source := os.DirFS("functions/azure")
	names, err := fs.Glob(source, "*/function.json")
	if err != nil {
		return nil, err
	}
	files := []file{{name: "handler", data: handler, executable: true}}
	for _, name := range append(names, "host.json") {
		data, err := fs.ReadFile(source, name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name: name, data: data})
	}
	return files, nil
}
