package client

var Cautions = cautions
