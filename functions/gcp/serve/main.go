// Command serve runs the function on this machine, as the main function that Google's builder writes would.
package main

import (
	"cmp"
	"log"
	"os"

	"github.com/GoogleCloudPlatform/functions-framework-go/funcframework"

	_ "github.com/flotsam/flotsam/functions/gcp"
)

// Nothing checks who calls, which is Cloud Run's job, so it listens on loopback alone.
func main() {
	log.Fatal(funcframework.StartHostPort("127.0.0.1", cmp.Or(os.Getenv("PORT"), "8080")))
}
