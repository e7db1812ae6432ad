
N2LÃ˜„Õ‹ˆ™2A
symbiotasymbiotas.csv""exports/6db0162455714ebc/000000.pb(4#)Ì´Wø