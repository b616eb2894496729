BEGIN TRANSACTION;
CREATE TABLE campaign (format INTEGER, identity TEXT, program TEXT);
INSERT INTO "campaign" VALUES(1,'{"command": "falsify", "claims": "e3b670a9a42d395f", "seed": 0, "budget": null, "trials": 1}','0.1.0+77debace');
CREATE TABLE digests (stage TEXT, key TEXT, digest TEXT, PRIMARY KEY (stage, key));
CREATE TABLE stages (stage TEXT PRIMARY KEY, seconds REAL);
CREATE TABLE tasks (stage TEXT, key TEXT, place INTEGER, result TEXT, seconds REAL, PRIMARY KEY (stage, key));
COMMIT;
