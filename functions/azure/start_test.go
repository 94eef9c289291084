package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/flotsam/flotsam/internal/azurefake"
	"github.com/flotsam/flotsam/internal/rig"
	"github.com/flotsam/flotsam/internal/tofurig"
)

// BenchmarkStart times the packaged function from its start until it answers the host's ping.
func BenchmarkStart(b *testing.B) {
	zip, unpacked := tofurig.Package(b, "azure")
	address := rig.Address(b)
	settings := map[string]string{"AZURE_SUBSCRIPTION_ID": azurefake.Subscription, "FLOTSAM_QUEUE": "http://" + address + "/test/work"}
	var resident float64
	var processor time.Duration
	for b.Loop() {
		cmd := command(filepath.Join(unpacked, "handler"), address, settings)
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		err := awaitPing(address)
		b.StopTimer()
		resident = max(resident, residentMB(cmd.Process.Pid))
		_, _ = cmd.Process.Kill(), cmd.Wait()
		if err != nil {
			b.Fatal(err)
		}
		processor += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		b.StartTimer()
	}
	info, err := os.Stat(zip)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(processor.Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(resident, "idle-MB")
	b.ReportMetric(float64(info.Size())/1e6, "zip-MB")
}

func awaitPing(address string) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		response, err := http.Get("http://" + address + "/")
		if err == nil {
			return response.Body.Close()
		}
		if time.Now().After(deadline) {
			return err
		}
	}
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
