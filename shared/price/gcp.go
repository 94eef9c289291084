package price

var gcp = Table{}
