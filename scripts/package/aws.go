package main

// packAWS gives what Lambda's provided.al2023 runtime starts.
func packAWS(b builder) ([]file, error) {
	bootstrap, err := b.binary("./functions/aws", "arm64", "-tags=lambda.norpc")
	return []file{{name: "bootstrap", data: bootstrap, executable: true}}, err
}
