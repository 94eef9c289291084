// Package kubesuite tests the built flotsam against a real kube-apiserver. `make test-all` runs it.
package kubesuite
