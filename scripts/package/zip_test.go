package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestZipIsTheSameWhateverTheOrder(t *testing.T) {
	program, settings := file{"bootstrap", []byte("program"), true}, file{"a/host.json", []byte("{}"), false}
	var zips [][]byte
	for _, files := range [][]file{{program, settings}, {settings, program}} {
		path := filepath.Join(t.TempDir(), "dist", "f.zip")
		if _, err := writeZip(path, files); err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		zips = append(zips, data)
	}
	if !bytes.Equal(zips[0], zips[1]) {
		t.Error("the two zips differ")
	}
	archive, err := zip.NewReader(bytes.NewReader(zips[0]), int64(len(zips[0])))
	if err != nil {
		t.Fatal(err)
	}
	for name, mode := range map[string]fs.FileMode{"bootstrap": 0o755, "a/host.json": 0o644} {
		if info, err := fs.Stat(archive, name); err != nil || info.Mode() != mode || info.ModTime().Year() != 2000 {
			t.Errorf("%s: got %v, %v; want mode %v and a fixed time", name, info, err, mode)
		}
	}
}
