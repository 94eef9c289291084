package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// file is one entry of a zip. Its name has forward slashes.
type file struct {
	name       string
	data       []byte
	executable bool
}

// writeZip fixes the order, times and modes of the entries, and returns the size of the zip.
func writeZip(path string, files []file) (int, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, f := range slices.SortedFunc(slices.Values(files), func(a, b file) int { return cmp.Compare(a.name, b.name) }) {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644)
		if f.executable {
			header.SetMode(0o755)
		}
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return 0, err
		}
		if _, err := entry.Write(f.data); err != nil {
			return 0, err
		}
	}
	if err := archive.Close(); err != nil {
		return 0, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return 0, err
	}
	return data.Len(), os.WriteFile(path, data.Bytes(), 0o644)
}
