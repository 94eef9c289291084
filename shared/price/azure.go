package price

var azure = Table{}
