package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flotsam/flotsam/internal/awsrig"
	"github.com/flotsam/flotsam/internal/rig"
	"github.com/flotsam/flotsam/internal/tofurig"
)

// BenchmarkStart times the packaged function from its start until it asks Lambda for an event.
func BenchmarkStart(b *testing.B) {
	zip, unpacked := tofurig.Package(b, "aws")
	ready := make(chan string)
	runtime := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		ready <- r.URL.Path
		<-r.Context().Done()
	}))
	defer runtime.Close()
	env := append((&awsrig.Rig{URL: runtime.URL}).Env(), "AWS_LAMBDA_RUNTIME_API="+runtime.Listener.Addr().String(), "FLOTSAM_QUEUE="+runtime.URL)
	for name, value := range fixedVariables() {
		env = append(env, name+"="+value)
	}
	var resident float64
	var processor time.Duration
	for b.Loop() {
		cmd := exec.Command(filepath.Join(unpacked, "bootstrap"))
		cmd.Env, cmd.Stderr = env, os.Stderr
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		exited := make(chan error, 1)
		go func() { exited <- cmd.Wait() }()
		select {
		case err := <-exited:
			b.Fatalf("the function ended: %v", err)
		case path := <-ready:
			if !strings.HasSuffix(path, "/invocation/next") {
				b.Errorf("the first request was for %s", path)
			}
		}
		b.StopTimer()
		resident = max(resident, residentMB(cmd.Process.Pid))
		_ = cmd.Process.Kill()
		<-exited
		processor += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		b.StartTimer()
	}
	b.ReportMetric(processor.Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(resident, "idle-MB")
	b.ReportMetric(float64(must(os.Stat(zip))(b).Size())/1e6, "zip-MB")
}

// residentMB is zero where there is no /proc.
func residentMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(`VmRSS:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kibibytes, _ := strconv.ParseFloat(string(match[1]), 64)
	return kibibytes * 1024 / 1e6
}

func TestLinksOnlyItsOwnCloud(t *testing.T) {
	foreign := regexp.MustCompile(`(?m)^.*(google\.golang\.org/api|cloud\.google\.com|Azure|gophercloud|k8s\.io|lipgloss|cobra).*$`)
	if found := foreign.FindString(rig.Output(t, exec.Command("go", "list", "-deps", "."))); found != "" {
		t.Errorf("the function links %s", found)
	}
}

func TestStartNamesEveryMissingVariable(t *testing.T) {
	for name := range fixedVariables() {
		t.Setenv(name, "")
	}
	_, err := newHandler(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), "FLOTSAM_TIMER_ROLE") || !strings.Contains(err.Error(), "FLOTSAM_FUNCTION_ARN") {
		t.Errorf("got %v", err)
	}
}
