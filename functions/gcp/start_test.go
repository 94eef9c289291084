package function

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flotsam/flotsam/internal/rig"
)

// BenchmarkStart times the packaged function from its start until it listens.
func BenchmarkStart(b *testing.B) {
	zip, binary := buildPackage(b)
	var resident float64
	var processor time.Duration
	for b.Loop() {
		address := rig.Address(b)
		_, port, _ := strings.Cut(address, ":")
		cmd := exec.Command(binary)
		cmd.Env, cmd.Stderr = []string{"FUNCTION_TARGET=Flotsam", "PORT=" + port}, os.Stderr
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		listening := listens(address)
		b.StopTimer()
		resident = max(resident, residentMB(cmd.Process.Pid))
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		processor += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		if !listening {
			b.Fatal("the function did not listen")
		}
		b.StartTimer()
	}
	b.ReportMetric(processor.Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(resident, "idle-MB")
	for unit, path := range map[string]string{"zip-MB": zip, "binary-MB": binary} {
		if info, err := os.Stat(path); err == nil {
			b.ReportMetric(float64(info.Size())/1e6, unit)
		}
	}
}

func listens(address string) bool {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return conn.Close() == nil
		}
	}
	return false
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
	foreign := regexp.MustCompile(`(?m)^.*(aws-sdk|Azure|gophercloud|k8s\.io|lipgloss|cobra|gcpfake).*$`)
	if found := foreign.FindString(rig.Output(t, exec.Command("go", "list", "-deps", "."))); found != "" {
		t.Errorf("the function links %s", found)
	}
}
